import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { useHashLocation } from "wouter/use-hash-location";
import { queryClient } from "@/api/client";
import { adoptUrlToken } from "@/api/session";
import { App } from "@/app/App";
import { ignoreSecondClicks } from "@/app/doubleClicks";
import { catchStrayFiles } from "@/ui/drops";
import "@/styles/index.css";

adoptUrlToken();
ignoreSecondClicks();
catchStrayFiles();

// Pages are named after the #, so the server needs no route for them and any path prefix works.
createRoot(document.getElementById("root")!).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <Router hook={useHashLocation}>
        <App />
      </Router>
    </QueryClientProvider>
  </StrictMode>,
);
