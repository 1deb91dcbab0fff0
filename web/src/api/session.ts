// Tokens, and what they allow.
import { useQuery } from "@tanstack/react-query";
import {
  answer,
  api,
  queryClient,
  useAdministratorToken,
  useConnection,
  useOwnerToken,
} from "./client";

const RECONNECT_MS = 1500;

/** Moves the token out of the address, so that neither a bookmark nor a shared link holds it. */
export function adoptUrlToken() {
  const url = new URL(location.href);
  const token = url.searchParams.get("token");
  if (!token) return;
  useOwnerToken.setState({ token });
  url.searchParams.delete("token");
  history.replaceState(null, "", url);
}

/** A restarted server has a new owner's token. The old one must not stand in an administrator's way. */
async function session() {
  const ask = () => answer(api.GET("/api/v1/session"));
  const found = await ask();
  const outdated = !found.can_read && useOwnerToken.getState().token;
  if (!outdated || !useAdministratorToken.getState().token) return found;
  useOwnerToken.setState({ token: "" });
  void queryClient.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== "session" });
  return ask();
}

export function useSession() {
  const lost = useConnection((connection) => connection.lost);
  return useQuery({
    queryKey: ["session"],
    queryFn: session,
    refetchInterval: lost && RECONNECT_MS,
    staleTime: Infinity,
  });
}
