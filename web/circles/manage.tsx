import { BlockButton } from '../panels/block.tsx';
import type { MyCircle } from '../state/circles.ts';
import { useMe } from '../state/me.ts';
import { Rows, Section, Titled } from '../ui/blocks.tsx';
import { Button, Form, NameField, type ReadField } from '../ui/controls.tsx';
import { ConfirmButton } from '../ui/dialogs.tsx';
import { explain } from '../ui/errors.ts';
import { useSteadyRows } from '../ui/steady.ts';
import { toast } from '../ui/toasts.tsx';
import { Invitations } from './invitations.tsx';

function MemberList({ circle }: { circle: MyCircle }) {
  const { client, user, writeCircles, isBlocked } = useMe();
  const rows = useSteadyRows(circle.members, ({ user_id }) => user_id);
  return (
    <Section
      title="Members"
      hint={circle.role === 'owner' ? undefined : 'Only the owner can invite and remove people.'}
    >
      <Rows rows={rows}>
        {({ user_id, name, role }) => (
          <div class="row">
            <Titled title={user_id === user.user_id ? 'You' : name}>
              {[role === 'owner' && 'Owner', isBlocked(user_id) && 'Blocked'].filter(Boolean).join(' · ')}
            </Titled>
            {user_id !== user.user_id && (
              <div class="buttons">
                {!isBlocked(user_id) && <BlockButton id={user_id} name={name} />}
                {circle.role === 'owner' && (
                  <ConfirmButton
                    action="Remove"
                    title="Remove this member?"
                    onConfirm={() => writeCircles(client.removeMember(circle.circle_id, user_id))}
                  >
                    <bdi class="quoted">{name}</bdi> no longer sees anyone through this circle, and it no longer sees
                    them. To come back they need a new invitation.
                  </ConfirmButton>
                )}
              </div>
            )}
          </div>
        )}
      </Rows>
    </Section>
  );
}

function afterLeaving({ role, members }: MyCircle): string {
  if (members.length === 1) return 'You are its only member, so it is deleted with its places.';
  const handover = role === 'owner' ? ' Whoever has been in it longest becomes its owner.' : '';
  return `You and its members no longer see each other through it. To come back you need a new invitation.${handover}`;
}

export function Manage({ circle, onNew }: { circle: MyCircle; onNew(): void }) {
  const { client, user, writeCircles } = useMe();
  const { circle_id, name } = circle;
  const isOwner = circle.role === 'owner';

  async function rename(field: ReadField) {
    await writeCircles(client.renameCircle(circle_id, field('name'))).catch(
      explain({ invalid_request: 'Give the circle a name, on one line.' }),
    );
    toast("The circle's name is saved.");
  }

  return (
    <>
      {isOwner && <Invitations circle={circle} />}
      <MemberList circle={circle} />
      <Section title="This circle">
        {isOwner && (
          <Form key={name} inline submit="Rename" onSubmit={rename}>
            <NameField label="Circle's name" required defaultValue={name} />
          </Form>
        )}
        <div class="buttons">
          <ConfirmButton
            action="Leave"
            title="Leave this circle?"
            onConfirm={() => writeCircles(client.removeMember(circle_id, user.user_id))}
          >
            You leave <bdi class="quoted">{name}</bdi>. {afterLeaving(circle)}
          </ConfirmButton>
          {isOwner && (
            <ConfirmButton
              action="Delete circle"
              title="Delete this circle?"
              onConfirm={() => writeCircles(client.deleteCircle(circle_id))}
            >
              <bdi class="quoted">{name}</bdi> is deleted for everyone, with its places and its invitations.
            </ConfirmButton>
          )}
        </div>
      </Section>
      <Button onClick={onNew}>Make or join another circle</Button>
    </>
  );
}
