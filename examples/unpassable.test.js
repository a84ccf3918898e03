import React from 'react';
import { render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import App from './unpassable';

test('shows an empty inbox', () => {
  render(<App messages={[]} />);

  expect(screen.getByText('No messages')).toBeInTheDocument();
});

test('counts unread messages', () => {
  render(<Inbox messages={[{ read: false }]} />);

  expect(screen.getByText('1 unread')).toBeInTheDocument();
});
