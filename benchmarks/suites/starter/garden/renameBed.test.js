import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import RenameBed from './renameBed';

afterEach(() => {
  fetchMock.reset();
});

test('renames a bed', async () => {
  fetchMock.put('/api/beds/3', 200);
  render(<RenameBed />);

  fireEvent.change(screen.getByTestId('bed-name'), { target: { value: 'Herbs' } });
  fireEvent.click(screen.getByText(/rename/i));

  expect(await screen.findByText('Rename complete')).toBeInTheDocument();
  expect(fetchMock.calls('/api/beds/3')).toHaveLength(1);
});

test('offers another try after a failure', async () => {
  fetchMock.put('/api/beds/3', 500);
  render(<RenameBed />);

  fireEvent.change(screen.getByTestId('bed-name'), { target: { value: 'Herbs' } });
  fireEvent.click(screen.getByText(/rename/i));
  expect(await screen.findByText('Rename failed')).toBeInTheDocument();
  fireEvent.click(screen.getByText(/rename/i, { selector: 'button' }));

  expect(await screen.findByText('Rename failed')).toBeInTheDocument();
  expect(fetchMock.calls('/api/beds/3')).toHaveLength(2);
});
