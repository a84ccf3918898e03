import React, { useState } from 'react';

export default function BrowseEclipses() {
  const [list, setList] = useState({ dates: [], more: true, page: 0 });

  async function loadNextPage() {
    const page = list.page + 1;
    const { dates, more } = await (await fetch(`/api/eclipses?page=${page}`)).json();
    setList({ dates: [...list.dates, ...dates], more, page });
  }

  return (
    <section>
      <ul>{list.dates.map((date) => <li key={date}>{date}</li>)}</ul>
      {list.more && <button onClick={loadNextPage}>Load eclipses</button>}
    </section>
  );
}
