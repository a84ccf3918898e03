import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import App from './logWatering_showFrostWarning';

afterEach(() => {
  fetchMock.reset();
});

test('records how much water a bed got', async () => {
  fetchMock.post('/api/waterings', 201);
  render(<App />);

  fireEvent.change(screen.getByTestId('litres-input'), { target: { value: '12' } });
  fireEvent.click(screen.getByTestId('log-button'));

  expect(await screen.findByText('12 litres recorded')).toBeInTheDocument();
  expect(JSON.parse(fetchMock.lastOptions('/api/waterings').body)).toEqual({ litres: 12 });
});

test('keeps the amount when the network is down', async () => {
  fetchMock.post('/api/waterings', { throws: new Error('offline') });
  render(<App />);

  fireEvent.change(screen.getByTestId('litres-input'), { target: { value: '12' } });
  fireEvent.click(screen.getByTestId('log-button'));

  expect(await screen.findByText('Could not record the watering')).toBeInTheDocument();
  expect(screen.getByTestId('litres-input')).toHaveDisplayValue('12');
});

test('warns of frost as soon as the page opens', async () => {
  fetchMock.get('/api/forecast', { tonight: { low: -3 } });
  render(<App />);

  expect(await screen.findByRole('alert')).toHaveTextContent('Cover your plants: -3 degrees tonight');
  expect(fetchMock.calls('/api/forecast')).toHaveLength(1);
});

test('gives no warning on a mild night', async () => {
  fetchMock.get('/api/forecast', { tonight: { low: 9 } });
  render(<App />);

  expect(await screen.findByText('No frost tonight')).toBeInTheDocument();
  expect(screen.queryByRole('alert')).not.toBeInTheDocument();
});
