import React from 'react';
import { render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import ShowFrostWarning from './showFrostWarning';

afterEach(() => {
  fetchMock.reset();
});

test('warns of frost as soon as the page opens', async () => {
  fetchMock.get('/api/forecast', { tonight: { low: -3 } });
  render(<ShowFrostWarning />);

  expect(await screen.findByRole('alert')).toHaveTextContent('Cover your plants: -3 degrees tonight');
  expect(fetchMock.calls('/api/forecast')).toHaveLength(1);
});

test('gives no warning on a mild night', async () => {
  fetchMock.get('/api/forecast', { tonight: { low: 9 } });
  render(<ShowFrostWarning />);

  expect(await screen.findByText('No frost tonight')).toBeInTheDocument();
  expect(screen.queryByRole('alert')).not.toBeInTheDocument();
});
