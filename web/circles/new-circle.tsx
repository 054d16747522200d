import type { CircleSummary } from '../../client/index.ts';
import { useMe } from '../state/me.ts';
import { Section } from '../ui/blocks.tsx';
import { Button, Field, Form, NameField, type ReadField } from '../ui/controls.tsx';
import { explain, Problem } from '../ui/errors.ts';
import { useMakeOnce } from './make-once.ts';
import { useMyName } from './my-name.tsx';

/** A link may be pasted with the words of the message that it came in. */
function openInvitation(field: ReadField) {
  const code = /(?:join=|^)([a-z\d]{20,})/i.exec(field('link'))?.[1];
  if (!code) throw new Problem("That isn't an invitation to a circle. Paste the whole link that you were sent.");
  location.hash = `join=${code}`;
}

export function NewCircle({ onMade, onCancel }: { onMade(circleId: string): void; onCancel?(): void }) {
  const { client, circles, writeCircles } = useMe();
  const { nameField, saveName } = useMyName();
  const makeOnce = useMakeOnce<Pick<CircleSummary, 'circle_id' | 'name'>>();

  async function make(field: ReadField) {
    await saveName(field);
    const name = field('name');
    const isNew = ({ circle_id, role }: CircleSummary) =>
      role === 'owner' && !circles.value?.some((known) => known.circle_id === circle_id);
    const making = makeOnce({
      make: () => client.createCircle(name),
      find: async () => (await client.listCircles()).find(isNew),
      amend: async (made) => made.name === name || client.renameCircle(made.circle_id, name),
    });
    const { circle_id } = await writeCircles(making).catch(
      explain({ invalid_request: 'Give the circle a name, on one line.' }),
    );
    onMade(circle_id);
  }

  return (
    <>
      <Section
        title="Make a circle"
        hint="A circle is a family or a group. Its members see each other at any distance, and are told when someone gets to a place such as school. Each chooses what to share."
      >
        <Form submit="Make the circle" onSubmit={make}>
          <NameField label="Circle's name" required pattern=".*\S.*" placeholder="Family" />
          {nameField}
        </Form>
      </Section>
      <Section title="Or join one">
        <Form inline submit="Open" onSubmit={openInvitation}>
          <Field label="Invitation link" name="link" required autocomplete="off" />
        </Form>
      </Section>
      {onCancel && <Button onClick={onCancel}>Cancel</Button>}
    </>
  );
}
