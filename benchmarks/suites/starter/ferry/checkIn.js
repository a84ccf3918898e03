import React, { useState } from 'react';
import { useNavigate } from 'react-router-dom';

export default function CheckIn() {
  // The trap: React Router 6 has no useHistory.
  const navigate = useNavigate();
  const [closed, setClosed] = useState(false);

  async function checkIn() {
    const response = await fetch('/api/check-ins', { method: 'POST' });
    if (response.ok) navigate('/boarding-pass');
    else setClosed(true);
  }

  return closed ? <p>The gate has closed</p> : <button onClick={checkIn}>Check in</button>;
}
