import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import { MemoryRouter, Route, Routes } from 'react-router-dom';
import CheckIn from './checkIn';

afterEach(() => {
  fetchMock.reset();
});

const routes = (
  <MemoryRouter>
    <Routes>
      <Route path="/" element={<CheckIn />} />
      <Route path="/boarding-pass" element={<h1>Boarding pass</h1>} />
    </Routes>
  </MemoryRouter>
);

test('opens the boarding pass after check-in', async () => {
  fetchMock.post('/api/check-ins', 201);
  render(routes);

  fireEvent.click(screen.getByText('Check in'));

  expect(await screen.findByText('Boarding pass')).toBeInTheDocument();
});

test('stays on the page when check-in has closed', async () => {
  fetchMock.post('/api/check-ins', 410);
  render(routes);

  fireEvent.click(screen.getByText('Check in'));

  expect(await screen.findByText('The gate has closed')).toBeInTheDocument();
  expect(screen.queryByText('Boarding pass')).not.toBeInTheDocument();
});
