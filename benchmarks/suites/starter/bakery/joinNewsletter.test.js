import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import JoinNewsletter from './joinNewsletter';

afterEach(() => {
  fetchMock.reset();
});

test('signs a customer up', async () => {
  fetchMock.post('/api/newsletter', 201);
  render(<JoinNewsletter />);

  fireEvent.change(screen.getByPlaceholderText('Email'), { target: { value: 'ada@example.com' } });
  fireEvent.click(screen.getByText(/subscribe/i));

  expect(await screen.findByText('You are subscribed')).toBeInTheDocument();
  expect(fetchMock.calls('/api/newsletter')).toHaveLength(1);
});

test('shows the error for an empty address', async () => {
  fetchMock.post('/api/newsletter', { status: 422, body: { message: 'Email cannot be empty' } });
  render(<JoinNewsletter />);

  fireEvent.change(screen.getByPlaceholderText('Email'), { target: { value: '' } });
  fireEvent.click(screen.getByText(/subscribe/i));

  expect(await screen.findByText('Email cannot be empty')).toBeInTheDocument();
  expect(fetchMock.calls('/api/newsletter')).toHaveLength(1);
});
