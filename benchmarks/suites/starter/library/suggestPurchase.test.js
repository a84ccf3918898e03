import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import SuggestPurchase from './suggestPurchase';

afterEach(() => {
  fetchMock.reset();
});

test('sends a suggestion', async () => {
  fetchMock.post('/api/suggestions', 201);
  render(<SuggestPurchase />);

  fireEvent.change(screen.getByLabelText('Book title'), { target: { value: 'Salt Roads' } });
  fireEvent.click(screen.getByText('Send'));

  expect(await screen.findByText('Thank you for the suggestion')).toBeInTheDocument();
  expect(fetchMock.calls('/api/suggestions')).toHaveLength(1);
});

test('shows the error for a suggestion with no title', async () => {
  fetchMock.post('/api/suggestions', { status: 400, body: { error: 'Title is required' } });
  render(<SuggestPurchase />);

  fireEvent.change(screen.getByLabelText('Book title'), { target: { value: '' } });
  fireEvent.click(screen.getByText('Send'));

  expect(await screen.findByText('Title is required')).toBeInTheDocument();
  expect(fetchMock.calls('/api/suggestions')).toHaveLength(1);
});
