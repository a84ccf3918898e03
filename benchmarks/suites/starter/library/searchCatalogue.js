import React, { useState } from 'react';

export default function SearchCatalogue() {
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
