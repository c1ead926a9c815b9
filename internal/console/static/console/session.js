// Keeps the API token: for this tab, or in this browser if the user asks. It is never put in a URL or a cookie.

const key = "cronbridge.token";

/** Fires "change" on signing in or out. */
export const session = new EventTarget();

export function token() {
  return sessionStorage.getItem(key) ?? localStorage.getItem(key);
}

/**
 * @param {string} token
 * @param {boolean} remember
 */
export function signIn(token, remember) {
  (remember ? localStorage : sessionStorage).setItem(key, token);
  session.dispatchEvent(new Event("change"));
}

export function signOut() {
  sessionStorage.removeItem(key);
  localStorage.removeItem(key);
  session.dispatchEvent(new Event("change"));
}
