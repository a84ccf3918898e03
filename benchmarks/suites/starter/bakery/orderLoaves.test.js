import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import OrderLoaves from './orderLoaves';

afterEach(() => {
  fetchMock.reset();
});

test('shows the price of the order', async () => {
  fetchMock.post('/api/orders', { totalCents: 1050 });
  render(<OrderLoaves />);

  fireEvent.change(screen.getByLabelText('Loaves'), { target: { value: '3' } });
  fireEvent.click(screen.getByText('Place order'));

  expect(await screen.findByText('Total: $10.50')).toBeInTheDocument();
  expect(fetchMock.calls('/api/orders')).toHaveLength(1);
});

test('takes no second order while the first is on its way', async () => {
  fetchMock.post('/api/orders', 503, { delay: 20 });
  render(<OrderLoaves />);

  fireEvent.change(screen.getByLabelText('Loaves'), { target: { value: '3' } });
  fireEvent.click(screen.getByText('Place order'));
  expect(screen.getByText('Place order')).toBeDisabled();

  expect(await screen.findByText('The oven is off today')).toBeInTheDocument();
  expect(screen.getByText('Place order')).toBeEnabled();
});
