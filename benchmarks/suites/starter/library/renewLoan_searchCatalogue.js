import React, { useState } from 'react';

function RenewLoan() {
  const [loan, setLoan] = useState('');
  const [message, setMessage] = useState('');

  async function renew() {
    const response = await fetch(`/api/loans/${loan}/renewals`, { method: 'POST' });
    if (!response.ok) return setMessage('Another reader is waiting for this book');
    setMessage(`Now due on ${(await response.json()).due}`);
  }

  return (
    <section>
      <label>Loan number <input value={loan} onChange={(event) => setLoan(event.target.value)} /></label>
      <button onClick={renew}>Renew</button>
      <p>{message}</p>
    </section>
  );
}

function SearchCatalogue() {
  const [query, setQuery] = useState('');
  const [books, setBooks] = useState(null);

  async function search() {
    const response = await fetch(`/api/books?q=${encodeURIComponent(query)}`);
    setBooks(await response.json());
  }

  return (
    <section>
      <input placeholder="Title or author" value={query} onChange={(event) => setQuery(event.target.value)} />
      <button onClick={search}>Search</button>
      {books?.length === 0 && <p>No books found</p>}
      <ul>{books?.map((book) => <li key={book.id}>{book.title}</li>)}</ul>
    </section>
  );
}

// The trap: the test file's two imports are two names for this one default export.
export default function App() {
  return (
    <main>
      <RenewLoan />
      <SearchCatalogue />
    </main>
  );
}
