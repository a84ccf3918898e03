import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import RenewLoan from './renewLoan';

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
