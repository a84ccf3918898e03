import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import OpenDome from './openDome';

afterEach(() => {
  fetchMock.reset();
});

test('opens the dome', async () => {
  fetchMock.patch('/api/dome', { open: true });
  render(<OpenDome />);

  fireEvent.click(screen.getByRole('switch'));

  expect(await screen.findByText('The dome is open')).toBeInTheDocument();
  expect(screen.getByRole('switch')).toBeChecked();
});

test('leaves the dome shut in the rain', async () => {
  fetchMock.patch('/api/dome', { status: 423, body: { error: 'Rain detected' } });
  render(<OpenDome />);

  fireEvent.click(screen.getByRole('switch'));

  expect(await screen.findByText('Rain detected')).toBeInTheDocument();
  expect(screen.getByRole('switch')).not.toBeChecked();
});
