import { setTimeout as work } from 'node:timers/promises';
import { createClient } from 'pleasanter-sessions/client';

const { API_URL = 'http://127.0.0.1:3000', API_KEY } = process.env;
if (!API_KEY) throw new Error('Set API_KEY to the key that the page uses.');
const sessions = createClient({ url: API_URL, apiKey: API_KEY, savePerUser: true }).json();

const total = 20;
for (let done = 1; done <= total; done++) {
  await work(200);
  // With a lifetime, a job that dies does not seem to be running for good.
  await sessions.set('job/import', { done, total }, { expiresIn: 60 });
}
console.log('Done.');
