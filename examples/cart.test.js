import React from 'react';
import { render, screen, fireEvent } from '@testing-library/react';
import fetchMock from 'fetch-mock';
import '@testing-library/jest-dom';
import AddItem from './cart';
import ApplyCoupon from './cart';

afterEach(() => {
  fetchMock.restore();
});

test('adds an item', async () => {
  fetchMock.post('/api/cart/items', { status: 201, body: { count: 1 } });
  render(<AddItem />);

  fireEvent.click(screen.getByText('Add to cart'));

  expect(await screen.findByText('Items: 1')).toBeInTheDocument();
  expect(fetchMock.calls('/api/cart/items')).toHaveLength(1);
});

test('says when an item is sold out', async () => {
  fetchMock.post('/api/cart/items', { status: 409, body: { error: 'Sold out' } });
  render(<AddItem />);

  fireEvent.click(screen.getByText('Add to cart'));

  expect(await screen.findByText('Sold out')).toBeInTheDocument();
});

test('applies a coupon', async () => {
  fetchMock.post('/api/cart/coupon', { status: 200, body: { percent: 10 } });
  render(<ApplyCoupon />);

  fireEvent.change(screen.getByLabelText('Coupon'), { target: { value: 'WINTER' } });
  fireEvent.click(screen.getByText('Apply'));

  expect(await screen.findByText('10% off')).toBeInTheDocument();
  expect(fetchMock.calls('/api/cart/coupon')).toHaveLength(1);
});

test('refuses an expired coupon', async () => {
  fetchMock.post('/api/cart/coupon', { status: 410, body: { error: 'This code has expired' } });
  render(<ApplyCoupon />);

  fireEvent.change(screen.getByLabelText('Coupon'), { target: { value: 'SUMMER' } });
  fireEvent.click(screen.getByText('Apply'));

  expect(await screen.findByText('This code has expired')).toBeInTheDocument();
});
