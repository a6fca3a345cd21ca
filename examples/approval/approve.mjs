import { createClient } from 'pleasanter-sessions/client';

const { API_URL = 'http://127.0.0.1:3000', API_KEY } = process.env;
if (!API_KEY) throw new Error('Set API_KEY to the key that the page uses.');
const sessions = createClient({ url: API_URL, apiKey: API_KEY, savePerUser: true });

await sessions.set('approval/42', 'approved', { expiresIn: 3600 });
console.log('Approved order 42.');
