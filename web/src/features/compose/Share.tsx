import { useEffect, useMemo } from "react";
import { toast } from "sonner";
import { Link, useLocation } from "wouter";
import { Dialog } from "@/ui/Dialog";
import { Empty, Notice } from "@/ui/States";
import { CodeBlock } from "@/ui/Text";
import { currentDraft, strategy, useDraft } from "./draft";
import { decode, encode } from "./link";

const LONG_LINK = 8000;

export function ShareDialog({ onClose }: { onClose: () => void }) {
  const link = new URL(`#/shared/${encode(useDraft())}`, location.href).href;
  return (
    <Dialog title="Share by link" onClose={onClose}>
      <p>
        The link holds a copy of the strategy, the site's name and the job size. It holds no token.
        The part from <code>#</code> on works after the address of any Tailrace server.
      </p>
      <CodeBlock label="the link" text={link} />
      {link.length > LONG_LINK && (
        <Notice tone="warning">Some mail programs cut a link this long. The file is safer.</Notice>
      )}
    </Dialog>
  );
}

export function SharedLink({ code }: { code: string }) {
  const [, navigate] = useLocation();
  const shared = useMemo(() => decode(code), [code]);
  useEffect(() => {
    if (!shared) return;
    if (encode(shared) !== encode(currentDraft())) {
      strategy.replace({ ...shared, savedId: null, sized: true });
      toast("Opened a shared strategy. Undo brings your own draft back.");
    }
    navigate("/", { replace: true });
  }, [shared, navigate]);
  return shared ? null : (
    <Empty title="This link cannot be read">
      <p>It was cut short, or made by a later Tailrace. Ask for it again, or for the file.</p>
      <Link href="/">Go back to your draft</Link>
    </Empty>
  );
}
