import React, { useState } from 'react';

export default function OpenDome() {
  const [dome, setDome] = useState({ open: false });

  async function toggle() {
    const response = await fetch('/api/dome', { method: 'PATCH', body: JSON.stringify({ open: !dome.open }) });
    setDome({ open: dome.open, ...(await response.json()) });
  }

  return (
    <section>
      <button role="switch" aria-checked={dome.open} onClick={toggle}>Dome</button>
      <p>{dome.error ?? (dome.open ? 'The dome is open' : 'The dome is shut')}</p>
    </section>
  );
}
