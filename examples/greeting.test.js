import React from 'react';
import { render, screen, fireEvent } from '@testing-library/react';
import fetchMock from 'fetch-mock';
import '@testing-library/jest-dom';
import Greeting from './greeting';

afterEach(() => {
  fetchMock.restore();
});

test('greets the signed-in user', async () => {
  fetchMock.get('/api/me', { status: 200, body: { name: 'Ada' } });
  render(<Greeting />);

  fireEvent.click(screen.getByText('Say hello'));

  expect(await screen.findByText('Good morning, Ada')).toBeInTheDocument();
  expect(fetchMock.calls('/api/me')).toHaveLength(1);
});

test('asks a visitor to sign in', async () => {
  fetchMock.get('/api/me', 401);
  render(<Greeting />);

  fireEvent.click(screen.getByText('Say hello'));

  expect(await screen.findByText('Please sign in')).toBeInTheDocument();
  expect(fetchMock.calls('/api/me')).toHaveLength(1);
});
