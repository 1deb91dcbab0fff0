import { ArrowRight, Download, LogOut } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { Schemas } from "@/api/client";
import { useLiveQuery } from "@/api/useLiveQuery";
import { DraftsButton } from "@/editor/DraftList";
import { UndoButtons } from "@/editor/UndoButtons";
import { Workbench } from "@/editor/Workbench";
import { useProfileFields } from "@/features/sites";
import { download } from "@/lib/files";
import { Page } from "@/ui/Layout";
import { Loaded, Notice } from "@/ui/States";
import { Tabs } from "@/ui/Tabs";
import { Prose } from "@/ui/Text";
import { profile, readProfile, textToKeep, useDraft } from "./draft";
import { ProfileForms } from "./ProfileForms";
import { Review } from "./Review";
import { SignIn, signOut, useAdministrator } from "./SignIn";
import { Start } from "./Start";

const [START, EDIT, REVIEW] = ["1. Start", "2. Edit", "3. Review and publish"];

function Edit({ onDone }: { onDone: () => void }) {
  const { site, text, warnings } = useDraft();
  const checked = useLiveQuery("profile", text, (yaml) => readProfile({ yaml }));
  return (
    <>
      {warnings.length > 0 && (
        <Notice tone="warning">
          {warnings.map((warning) => (
            <p key={warning}>
              <Prose text={warning} />
            </p>
          ))}
        </Notice>
      )}
      <div className="heading">
        <p className="muted">Leave out what you do not know. Advice that needs it will say so.</p>
        <div className="row">
          <UndoButtons document={profile} />
          <button onClick={() => void textToKeep().then((kept) => download(`${site}.yaml`, kept))}>
            <Download /> Download
          </button>
          <button className="primary" disabled={!!checked.error} onClick={onDone}>
            Review <ArrowRight />
          </button>
        </div>
      </div>
      <Workbench
        label="Profile YAML"
        document={profile}
        fields={useProfileFields()}
        refusal={checked.error}
        absent="unknown"
      >
        {(root, content) => <ProfileForms root={root} content={content} />}
      </Workbench>
    </>
  );
}

function Steps({ site, token }: { site: string; token: string }) {
  const draft = useDraft();
  const drafting = draft.site === site;
  const [step, setStep] = useState(EDIT);
  const [done, setDone] = useState<Schemas["Revision"]>();
  const start = (
    <>
      {done && !drafting && (
        <Notice tone="good">
          Revision {done.number} of {site} is published.{" "}
          <Link href={`/sites/${site}`}>See the profile</Link>
        </Notice>
      )}
      {draft.site && (
        <Notice tone="note">
          You have a draft of {draft.site}. If you start another, it stays under Drafts.
        </Notice>
      )}
      <Start site={site} onStarted={() => setStep(EDIT)} />
    </>
  );
  return (
    <Tabs
      label="Steps"
      selected={drafting ? step : START}
      onSelect={setStep}
      tabs={[
        { name: START, content: start },
        { name: EDIT, disabled: !drafting, content: <Edit onDone={() => setStep(REVIEW)} /> },
        {
          name: REVIEW,
          disabled: !drafting,
          content: <Review token={token} onPublished={setDone} />,
        },
      ]}
    />
  );
}

export default function PublishPage() {
  const { token, session } = useAdministrator();
  const { administers: site, holder } = session.data ?? {};
  return (
    <Page
      title={site ? `Publish ${site}` : "Publish"}
      lead="Describe a machine once, and everyone's checks, advice and job scripts fit it."
      actions={
        site && (
          <>
            <span className="muted">{holder}</span>
            <DraftsButton document={profile} titleOf={(draft) => draft.site} />
            <button onClick={signOut}>
              <LogOut /> Sign out
            </button>
          </>
        )
      }
    >
      <Loaded query={session} what="your session">
        {() => (site ? <Steps site={site} token={token} /> : <SignIn revoked={!!token} />)}
      </Loaded>
    </Page>
  );
}
