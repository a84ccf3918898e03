import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import CancelTicket from './cancelTicket';

afterEach(() => {
  fetchMock.reset();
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
