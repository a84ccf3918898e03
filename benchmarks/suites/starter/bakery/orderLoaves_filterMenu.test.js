import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import App from './orderLoaves_filterMenu';

afterEach(() => {
  fetchMock.reset();
});

test('shows the price of the order', async () => {
  fetchMock.post('/api/orders', { totalCents: 1050 });
  render(<App />);

  fireEvent.change(screen.getByLabelText('Loaves'), { target: { value: '3' } });
  fireEvent.click(screen.getByText('Place order'));

  expect(await screen.findByText('Total: $10.50')).toBeInTheDocument();
  expect(fetchMock.calls('/api/orders')).toHaveLength(1);
});

test('takes no second order while the first is on its way', async () => {
  fetchMock.post('/api/orders', 503, { delay: 20 });
  render(<App />);

  fireEvent.change(screen.getByLabelText('Loaves'), { target: { value: '3' } });
  fireEvent.click(screen.getByText('Place order'));
  expect(screen.getByText('Place order')).toBeDisabled();

  expect(await screen.findByText('The oven is off today')).toBeInTheDocument();
  expect(screen.getByText('Place order')).toBeEnabled();
});

test('hides what contains nuts without asking the server again', async () => {
  fetchMock.get('/api/menu', [{ name: 'Rye loaf', nuts: false }, { name: 'Walnut roll', nuts: true }]);
  render(<App />);
  expect(await screen.findByText('Walnut roll')).toBeInTheDocument();

  fireEvent.click(screen.getByLabelText('Nut free'));

  expect(screen.getByText('Rye loaf')).toBeInTheDocument();
  expect(screen.queryByText('Walnut roll')).not.toBeInTheDocument();
  expect(fetchMock.calls('/api/menu')).toHaveLength(1);
});

test('says so when the menu cannot be loaded', async () => {
  fetchMock.get('/api/menu', 500);
  render(<App />);

  expect(await screen.findByText('The menu is unavailable')).toBeInTheDocument();
});
