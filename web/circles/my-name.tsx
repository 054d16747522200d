import { useState } from 'preact/hooks';
import { useMe } from '../state/me.ts';
import { NameField, type ReadField } from '../ui/controls.tsx';
import { explain } from '../ui/errors.ts';

/** An account that was made from an email address has no name, and a circle would know its user only by an ID. */
export function useMyName() {
  const { client, user, write } = useMe();
  const [isAsked] = useState(user.name === user.user_id);
  return {
    nameField: isAsked && (
      <NameField
        label="Your name, as the others will see it"
        name="my-name"
        required
        pattern=".*\S.*"
        autocomplete="given-name"
      />
    ),
    async saveName(field: ReadField) {
      if (!isAsked) return;
      await write('settings', client.setName(field('my-name'))).catch(
        explain({ invalid_request: 'Enter your name, on one line.' }),
      );
    },
  };
}
