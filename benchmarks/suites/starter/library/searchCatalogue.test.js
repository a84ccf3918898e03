import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import SearchCatalogue from './searchCatalogue';

afterEach(() => {
  fetchMock.reset();
});

test('lists the books that match a search', async () => {
  fetchMock.get('/api/books?q=tides', [{ id: 1, title: 'Spring Tides' }, { id: 2, title: 'Tides of the North' }]);
  render(<SearchCatalogue />);

  fireEvent.change(screen.getByPlaceholderText('Title or author'), { target: { value: 'tides' } });
  fireEvent.click(screen.getByRole('button', { name: 'Search' }));

  expect(await screen.findByText('Spring Tides')).toBeInTheDocument();
  expect(screen.getAllByRole('listitem')).toHaveLength(2);
});

test('tells the reader when no book matches', async () => {
  fetchMock.get('/api/books?q=zzz', []);
  render(<SearchCatalogue />);
  expect(screen.queryByText('No books found')).not.toBeInTheDocument();

  fireEvent.change(screen.getByPlaceholderText('Title or author'), { target: { value: 'zzz' } });
  fireEvent.click(screen.getByRole('button', { name: 'Search' }));

  expect(await screen.findByText('No books found')).toBeInTheDocument();
});
