// Asking the server. The key in the page's address shows that this is its own page.

const key = new URLSearchParams(location.search).get("key");

export const studyAddress = (page) => `/${key}/studies/${page.split("/").map(encodeURIComponent).join("/")}`;

/** The server's answer. A refusal is thrown, with its message and its `status`. */
export async function ask(request, given = {}) {
  const options = { method: "POST", body: JSON.stringify(given) };
  const response = await fetch(`/${key}/ask/${request}`, options).catch(() => {
    throw new Error("The planner is not running. Start `sutura plan` again, with the same --port.");
  });
  if (response.ok) return response.json();
  const message = response.status === 403 ? await response.text() : (await response.json()).error;
  throw Object.assign(new Error(message), { status: response.status });
}

/** The same, for a request that writes a file. It returns nothing if the user keeps the old one. */
export async function askToWrite(request, given) {
  try {
    return await ask(request, { ...given, replace: false });
  } catch (error) {
    if (error.status !== 409) throw error;
    if (confirm(error.message)) return ask(request, { ...given, replace: true });
  }
}

/** Wraps slow work, so that however often it is called meanwhile, it is repeated only once. */
export function latestOnly(work) {
  let running = null;
  let isWanted = false;
  return () => {
    isWanted = true;
    running ??= (async () => {
      try {
        while (isWanted) {
          isWanted = false;
          await work();
        }
      } finally {
        running = null;
      }
    })();
    return running;
  };
}
