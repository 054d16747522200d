import { useState } from 'preact/hooks';
import { inviteUrl } from '../address.ts';
import { useMe } from '../state/me.ts';
import { Problem, Section } from '../ui/blocks.tsx';
import { Button, Field, Form } from '../ui/controls.tsx';
import { Dialog } from '../ui/dialogs.tsx';
import { LinkHandover } from '../ui/handover.tsx';
import { useSettling } from '../ui/steady.ts';
import { invitedName, readEnteredFriend } from './entered-friend.ts';
import { askToBeFriends } from './invitation.tsx';

export function AddFriend() {
  const me = useMe();
  const [inviting, setInviting] = useState(false);
  const [text, setText] = useState('');
  const [refusal, setRefusal] = useState<{ problem: string; possibleId?: string }>();
  const possibleId = refusal?.possibleId;
  useSettling(Boolean(refusal));

  function enter(entered: string) {
    setText(entered);
    setRefusal(undefined);
  }

  async function send(id: string, typed: boolean) {
    await askToBeFriends(me, id, { typed, name: invitedName(text) });
    // On a slow connection, the next friend may have been entered meanwhile.
    setText((latest) => (latest === text ? '' : latest));
    setRefusal((latest) => (latest === refusal ? undefined : latest));
  }

  function add() {
    const entered = readEnteredFriend(text, me.user.user_id, me.account.isDemo);
    return 'id' in entered ? send(entered.id, entered.typed) : setRefusal(entered);
  }

  return (
    <Section title="Add a friend" hint="You are friends once you have both agreed.">
      <Button tone="primary" onClick={() => setInviting(true)}>
        Invite by link
      </Button>
      <Form inline submit="Add" onSubmit={add}>
        <Field
          label="Or enter their link or ID"
          required
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          aria-invalid={Boolean(refusal)}
          value={text}
          onInput={(event) => enter(event.currentTarget.value)}
        />
      </Form>
      {refusal && <Problem>{refusal.problem}</Problem>}
      {possibleId && <Button onClick={() => send(possibleId, true)}>This is their exact ID</Button>}
      {inviting && (
        <Dialog title="Invite a friend" onClose={() => setInviting(false)}>
          <p>They open this link and sign in. Their request then shows here, for you to accept.</p>
          <LinkHandover url={inviteUrl(me.user.user_id, me.user.name)} />
        </Dialog>
      )}
    </Section>
  );
}
