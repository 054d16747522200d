import { useState } from 'preact/hooks';
import type { CreatedInvitation } from '../../client/index.ts';
import type { MyCircle } from '../state/circles.ts';
import { useSessionEvent } from '../state/live.ts';
import { useMe } from '../state/me.ts';
import { LoadedRows, Section, Titled } from '../ui/blocks.tsx';
import { Field, Form, type ReadField } from '../ui/controls.tsx';
import { ConfirmButton, Dialog } from '../ui/dialogs.tsx';
import { explain } from '../ui/errors.ts';
import { formatTime } from '../ui/format.ts';
import { LinkHandover } from '../ui/handover.tsx';
import { useLoaded } from '../ui/hooks.ts';

function Handover({ invitation, onClose }: { invitation: CreatedInvitation; onClose(): void }) {
  const { email, expires_at, url } = invitation;
  return (
    <Dialog title="Send this invitation" onClose={onClose}>
      <p>
        It admits {email ? <bdi class="quoted">{email}</bdi> : 'one person, whoever opens it first,'} until{' '}
        {formatTime(expires_at)}. It is shown only now.
      </p>
      <p class="hint">
        {email
          ? 'Send them this link yourself. If they have no account and you are an owner of this site, a password is emailed to them.'
          : "It makes no account. If they have none here and can't sign up, an owner of this site must invite their email address."}
      </p>
      <LinkHandover url={url} />
    </Dialog>
  );
}

export function Invitations({ circle: { circle_id, members } }: { circle: MyCircle }) {
  const { client, session } = useMe();
  const [made, show] = useState<CreatedInvitation>();
  // A join uses one up.
  const open = useLoaded(() => client.listInvitations(circle_id), [circle_id, members.length]);
  useSessionEvent(session, 'stateChanged', ({ what }) => what === 'circles' && open.reload());

  async function invite(field: ReadField, form: HTMLFormElement) {
    const making = client.createInvitation(circle_id, { email: field('email') || undefined }).finally(open.reload);
    show(
      await making.catch(explain({ invalid_request: 'Enter one email address, such as ana@example.com, or none.' })),
    );
    form.reset();
  }

  return (
    <Section
      title="Invite someone"
      hint="Each link admits one person, who then sees everyone who shares with this circle."
    >
      <Form submit="Make an invitation" onSubmit={invite}>
        <Field
          label="Their email (needed if they are new here)"
          name="email"
          type="email"
          maxLength={254}
          placeholder="Only this address can join"
          autocomplete="off"
        />
      </Form>
      <LoadedRows from={open} keyOf={({ invitation_id }) => invitation_id}>
        {({ invitation_id, email, expires_at }) => (
          <div class="row">
            <Titled title={email ?? 'Anyone with the link'}>Invited until {formatTime(expires_at)}</Titled>
            <ConfirmButton
              action="Revoke"
              title="Revoke this invitation?"
              onConfirm={() => client.revokeInvitation(circle_id, invitation_id).finally(open.reload)}
            >
              The link for <bdi class="quoted">{email ?? 'anyone'}</bdi> stops working at once.
            </ConfirmButton>
          </div>
        )}
      </LoadedRows>
      {made && <Handover invitation={made} onClose={() => show(undefined)} />}
    </Section>
  );
}
