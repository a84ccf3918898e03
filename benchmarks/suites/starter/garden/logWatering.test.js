import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import LogWatering from './logWatering';

afterEach(() => {
  fetchMock.reset();
});

test('records how much water a bed got', async () => {
  fetchMock.post('/api/waterings', 201);
  render(<LogWatering />);

  fireEvent.change(screen.getByTestId('litres-input'), { target: { value: '12' } });
  fireEvent.click(screen.getByTestId('log-button'));

  expect(await screen.findByText('12 litres recorded')).toBeInTheDocument();
  expect(JSON.parse(fetchMock.lastOptions('/api/waterings').body)).toEqual({ litres: 12 });
});

test('keeps the amount when the network is down', async () => {
  fetchMock.post('/api/waterings', { throws: new Error('offline') });
  render(<LogWatering />);

  fireEvent.change(screen.getByTestId('litres-input'), { target: { value: '12' } });
  fireEvent.click(screen.getByTestId('log-button'));

  expect(await screen.findByText('Could not record the watering')).toBeInTheDocument();
  expect(screen.getByTestId('litres-input')).toHaveDisplayValue('12');
});
