import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import ReportSighting from './reportSighting';

afterEach(() => {
  fetchMock.reset();
});

test('reports a sighting and clears the form', async () => {
  fetchMock.post('/api/sightings', { number: 58 });
  render(<ReportSighting />);

  fireEvent.change(screen.getByLabelText('What did you see?'), { target: { value: 'A green meteor' } });
  fireEvent.click(screen.getByText('Report'));

  expect(await screen.findByText('Filed as sighting 58')).toBeInTheDocument();
  expect(screen.getByLabelText('What did you see?')).toHaveValue('');
});

test('asks a visitor to sign in first', async () => {
  fetchMock.post('/api/sightings', 401);
  render(<ReportSighting />);

  fireEvent.change(screen.getByLabelText('What did you see?'), { target: { value: 'A green meteor' } });
  fireEvent.click(screen.getByText('Report'));

  expect(await screen.findByText('Please sign in first')).toBeInTheDocument();
  expect(fetchMock.calls('/api/sightings')).toHaveLength(1);
});
