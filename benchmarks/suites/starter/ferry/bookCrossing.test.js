import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import BookCrossing from './bookCrossing';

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
