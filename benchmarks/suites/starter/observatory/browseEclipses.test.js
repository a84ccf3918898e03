import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import BrowseEclipses from './browseEclipses';

afterEach(() => {
  fetchMock.reset();
});

test('adds the next page of eclipses to the list', async () => {
  fetchMock.get('/api/eclipses?page=1', { dates: ['12 August 2045'], more: true });
  fetchMock.get('/api/eclipses?page=2', { dates: ['5 February 2046'], more: false });
  render(<BrowseEclipses />);

  fireEvent.click(screen.getByText('Load eclipses'));
  expect(await screen.findByText('12 August 2045')).toBeInTheDocument();
  fireEvent.click(screen.getByText('Load eclipses'));

  expect(await screen.findByText('5 February 2046')).toBeInTheDocument();
  expect(screen.getByText('12 August 2045')).toBeInTheDocument();
});

test('offers no more after the last page', async () => {
  fetchMock.get('/api/eclipses?page=1', { dates: ['12 August 2045'], more: false });
  render(<BrowseEclipses />);

  fireEvent.click(screen.getByText('Load eclipses'));

  expect(await screen.findByText('12 August 2045')).toBeInTheDocument();
  expect(screen.queryByText('Load eclipses')).not.toBeInTheDocument();
});
