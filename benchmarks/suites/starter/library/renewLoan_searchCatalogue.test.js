import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import RenewLoan from './renewLoan_searchCatalogue';
import SearchCatalogue from './renewLoan_searchCatalogue';

afterEach(() => {
  fetchMock.reset();
});

test('renews a loan and shows the new due date', async () => {
  fetchMock.post('/api/loans/7/renewals', { due: '14 March' });
  render(<RenewLoan />);

  fireEvent.change(screen.getByLabelText('Loan number'), { target: { value: '7' } });
  fireEvent.click(screen.getByText('Renew'));

  expect(await screen.findByText('Now due on 14 March')).toBeInTheDocument();
  expect(fetchMock.calls('/api/loans/7/renewals')).toHaveLength(1);
});

test('says so when a loan cannot be renewed', async () => {
  fetchMock.post('/api/loans/7/renewals', 409);
  render(<RenewLoan />);

  fireEvent.change(screen.getByLabelText('Loan number'), { target: { value: '7' } });
  fireEvent.click(screen.getByText('Renew'));

  expect(await screen.findByText('Another reader is waiting for this book')).toBeInTheDocument();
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
