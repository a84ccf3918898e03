import React from 'react';
import { fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import FilterMenu from './filterMenu';

afterEach(() => {
  fetchMock.reset();
});

test('hides what contains nuts without asking the server again', async () => {
  fetchMock.get('/api/menu', [{ name: 'Rye loaf', nuts: false }, { name: 'Walnut roll', nuts: true }]);
  render(<FilterMenu />);
  expect(await screen.findByText('Walnut roll')).toBeInTheDocument();

  fireEvent.click(screen.getByLabelText('Nut free'));

  expect(screen.getByText('Rye loaf')).toBeInTheDocument();
  expect(screen.queryByText('Walnut roll')).not.toBeInTheDocument();
  expect(fetchMock.calls('/api/menu')).toHaveLength(1);
});

test('says so when the menu cannot be loaded', async () => {
  fetchMock.get('/api/menu', 500);
  render(<FilterMenu />);

  expect(await screen.findByText('The menu is unavailable')).toBeInTheDocument();
});
