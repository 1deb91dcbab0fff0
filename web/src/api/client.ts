// The one way to the server: a typed client, its failures, and whether the server answers.
import { QueryClient } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { withFieldNames } from "@/lib/format";
import { inBrowser, inTab } from "@/lib/storage";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

export class ApiError extends Error {
  /** 0 when the server did not answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** The request was not at fault, and may succeed later. */
export const isOutage = (error: unknown) =>
  error instanceof ApiError && [0, 401].includes(error.status);

export const useOwnerToken = create(
  persist(() => ({ token: "" }), { name: "token", storage: inBrowser() }),
);
export const useAdministratorToken = create(
  persist(() => ({ token: "" }), { name: "administrator", storage: inTab() }),
);
export const useConnection = create(() => ({ lost: false }));

export const queryClient = new QueryClient({
  defaultOptions: {
    // A server on this machine answers even when the browser thinks that it is offline.
    queries: { retry: false, networkMode: "always", refetchOnWindowFocus: false },
    mutations: { networkMode: "always" },
  },
});

export const bearer = (token: string) => ({ Authorization: `Bearer ${encodeURIComponent(token)}` });

function unreachable(): ApiError {
  useConnection.setState({ lost: true });
  return new ApiError(0, "The server does not answer.");
}

export const api = createClient<paths>({ baseUrl: new URL(".", location.href).href });

api.use({
  onRequest({ request }) {
    const token = useOwnerToken.getState().token || useAdministratorToken.getState().token;
    if (token && !request.headers.has("Authorization")) {
      request.headers.set("Authorization", bearer(token).Authorization);
    }
  },
  onError: ({ error, request }) => (request.signal.aborted ? (error as Error) : unreachable()),
  async onResponse({ response }) {
    const ours = response.headers.get("Content-Type") === "application/json";
    // A proxy's own page, in place of a server that has stopped.
    if (!ours && [502, 503, 504].includes(response.status)) throw unreachable();
    if (useConnection.getState().lost) {
      useConnection.setState({ lost: false });
      void queryClient.invalidateQueries();
    }
    if (response.ok) return;
    if (response.status === 401) void queryClient.invalidateQueries({ queryKey: ["session"] });
    const failure = ours ? ((await response.json()) as Schemas["Failure"]) : undefined;
    throw new ApiError(
      response.status,
      (failure && withFieldNames(failure.message)) ??
        `The server answered ${response.status} ${response.statusText}.`,
    );
  },
});

/** A refusal has been thrown by now, so there is data. */
export const answer = async <T>(request: Promise<{ data?: T }>) => (await request).data as T;
