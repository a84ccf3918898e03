import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import BookCrossing from './bookCrossing_cancelTicket';
import CancelTicket from './bookCrossing_cancelTicket';

afterEach(() => {
  fetchMock.reset();
});

test('books a crossing for the chosen port', async () => {
  fetchMock.post('/api/crossings', { reference: 'FX-204' });
  render(<BookCrossing />);

  fireEvent.change(screen.getByLabelText('Destination'), { target: { value: 'Outer Isle' } });
  fireEvent.click(screen.getByText('Book'));

  expect(await screen.findByText('Your reference is FX-204')).toBeInTheDocument();
  expect(JSON.parse(fetchMock.lastOptions('/api/crossings').body)).toEqual({ destination: 'Outer Isle' });
});

test('says so when the crossing is full', async () => {
  fetchMock.post('/api/crossings', { status: 409, body: { reason: 'No seats left' } });
  render(<BookCrossing />);

  fireEvent.change(screen.getByLabelText('Destination'), { target: { value: 'Outer Isle' } });
  fireEvent.click(screen.getByText('Book'));

  expect(await screen.findByText('Sorry: No seats left')).toBeInTheDocument();
});

test('cancels a ticket only after confirmation', async () => {
  fetchMock.delete('/api/tickets/31', 204);
  render(<CancelTicket />);

  fireEvent.click(screen.getByText('Cancel ticket'));
  expect(fetchMock.called('/api/tickets/31')).toBe(false);
  fireEvent.click(screen.getByText('Yes, I am sure'));

  expect(await screen.findByText('Your fare will be refunded')).toBeInTheDocument();
  expect(fetchMock.calls('/api/tickets/31')).toHaveLength(1);
});

test('keeps the ticket when the traveller backs out', () => {
  fetchMock.delete('/api/tickets/31', 204);
  render(<CancelTicket />);

  fireEvent.click(screen.getByText('Cancel ticket'));
  fireEvent.click(screen.getByText('Keep it'));

  expect(screen.queryByText('Yes, I am sure')).not.toBeInTheDocument();
  expect(fetchMock.called('/api/tickets/31')).toBe(false);
});
