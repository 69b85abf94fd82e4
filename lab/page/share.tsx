// A link to the scene, and a snippet that embeds it.

import { useState } from "preact/hooks";
import { html } from "../../report/writers/markup.ts";
import { addressOf, type Scene } from "../model/scene.ts";
import { Dialog } from "./controls.tsx";
import { useLab } from "./lab.ts";

export function urlOf(scene: Scene): string {
  return new URL(`#${addressOf(scene)}`, location.href).href;
}

export function ShareDialog({ onClose }: { onClose: () => void }) {
  const { scene } = useLab();
  const snippet = html`<iframe src="${urlOf({ ...scene, isEmbedded: true })}" title="loglab" width="100%" height="760" style="border: 0" loading="lazy"></iframe>`;
  return (
    <Dialog title="Share this scene" onClose={onClose}>
      <p>
        The address holds the knobs and every operation, so whoever opens it sees the same numbers.
      </p>
      <Copyable label="Link" text={urlOf(scene)} />
      <Copyable label="Snippet for a post" text={snippet.markup} />
      {location.protocol === "file:" && (
        <p class="note">
          These lead to a file on your disk. For other people, put the file on a web host and share
          it from there.
        </p>
      )}
    </Dialog>
  );
}

function Copyable({ label, text }: { label: string; text: string }) {
  const [status, setStatus] = useState("");
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setStatus("Copied.");
    } catch {
      setStatus("This browser lets no page copy here. Select the text, and copy it yourself.");
    }
  };
  return (
    <div class="copyable">
      <label>
        {label}
        <textarea
          readOnly
          rows={3}
          value={text}
          onFocus={({ currentTarget }) => currentTarget.select()}
        />
      </label>
      <button type="button" aria-label={`Copy: ${label}`} onClick={() => void copy()}>
        Copy
      </button>{" "}
      <span role="status">{status}</span>
    </div>
  );
}
