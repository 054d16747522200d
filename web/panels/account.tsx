import { useLayoutEffect, useRef } from 'preact/hooks';
import { useMe } from '../state/me.ts';
import { Section } from '../ui/blocks.tsx';
import { Button, Form, NameField, type ReadField } from '../ui/controls.tsx';
import { ConfirmButton } from '../ui/dialogs.tsx';
import { explain } from '../ui/errors.ts';
import { toast } from '../ui/toasts.tsx';

export function AccountSettings() {
  const { account, client, reconnect, user, write } = useMe();
  const nameInput = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (nameInput.current) nameInput.current.value = user.name;
  }, [user.name]);

  async function rename(field: ReadField) {
    await write('settings', client.setName(field('name'))).catch(
      explain({ invalid_request: 'Enter a name, on one line.' }),
    );
    toast('Your name is saved.');
  }

  async function erase() {
    try {
      await client.eraseUser();
    } catch (error) {
      reconnect();
      throw error;
    }
    account.signOut();
  }

  return (
    <Section title="Account" hint={`Your ID: ${user.user_id}`}>
      <Form inline submit="Save" onSubmit={rename}>
        <NameField label="The name that friends see" ref={nameInput} required autocomplete="name" />
      </Form>
      <div class="buttons">
        <Button onClick={account.signOut}>Sign out</Button>
        <ConfirmButton action="Erase my data" title="Erase all your data?" onConfirm={erase}>
          Your position, trail, friends, links, trackers and reservations are deleted for good, and you leave your
          circles. Your sign-in account stays.
        </ConfirmButton>
      </div>
    </Section>
  );
}
