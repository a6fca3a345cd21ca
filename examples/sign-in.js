import { createClient } from '/api/sessions/client.js';

const alert = document.body.appendChild(Object.assign(document.createElement('p'), { role: 'alert' }));
addEventListener('error', ({ error }) => (alert.textContent = error.message));
addEventListener('unhandledrejection', ({ reason }) => (alert.textContent = reason.message));

/** Asks for an API key, and gives a client for that user's own values. */
export function signIn() {
  const form = document.createElement('form');
  form.innerHTML = `<label>API key <input name="key" required autofocus></label> <button>Start</button>
    <p>A key in a page is visible to whoever uses the page. Give each person only their own.</p>`;
  alert.before(form);
  return new Promise((resolve) => {
    form.onsubmit = async (event) => {
      event.preventDefault();
      const sessions = createClient({ apiKey: form.key.value.trim(), savePerUser: true });
      await sessions.touch();
      alert.textContent = '';
      form.remove();
      document.querySelector('main').hidden = false;
      resolve(sessions);
    };
  });
}
