import type { Friend } from '../../client/index.ts';
import { useMe } from '../state/me.ts';
import { Avatar, ListSection, Titled, WhenLoaded } from '../ui/blocks.tsx';
import { Button, Switch } from '../ui/controls.tsx';
import { ConfirmButton } from '../ui/dialogs.tsx';
import { Icon } from '../ui/icons.tsx';
import { AddFriend } from './add-friend.tsx';
import { BlockButton, LinksRemain } from './block.tsx';

const Person = ({ id, name, detail = `ID: ${id}` }: { id: string; name: string; detail?: string }) => (
  <>
    <Avatar id={id} name={name} />
    <Titled title={name}>{detail}</Titled>
  </>
);

function Request({ id, name }: { id: string; name: string }) {
  const { client, write } = useMe();
  const decline = () => write('friends', client.removeFriend(id));
  return (
    <>
      <div class="row">
        <Person id={id} name={name} />
      </div>
      <div class="buttons">
        <Button tone="primary" onClick={() => write('friends', client.addFriend(id))}>
          Accept
        </Button>
        <ConfirmButton quiet action="Decline" title="Decline this request?" onConfirm={decline}>
          The request from <bdi class="quoted">{name}</bdi> is removed. They can ask again.
        </ConfirmButton>
        <BlockButton id={id} name={name} />
      </div>
    </>
  );
}

function FriendDetails({ friend, editable }: { friend: Friend; editable: boolean }) {
  const { client, session, sharesWithCircle, write } = useMe();
  const { friend_id: id, friend_name: name } = friend;
  const unfriend = () => write('friends', client.removeFriend(id));
  const marks = [friend.close && 'Close friend', !friend.subscribed && 'Not on your map'];
  return (
    <details>
      <summary class="row">
        <Person id={id} name={name} detail={marks.filter(Boolean).join(' · ')} />
        <Icon name="chevron" />
      </summary>
      <p class="hint remark">ID: {id}</p>
      <Switch
        label="Close friend"
        hint="Sees you also when you share with close friends only"
        checked={friend.close}
        onChange={(close) => write('friends', client.addFriend(id, { close }))}
      />
      <Switch
        label="Show on my map"
        hint="Doesn't change whether they see you"
        checked={friend.subscribed}
        onChange={(shown) => write('friends', shown ? session.subscribe(id) : session.unsubscribe(id))}
      />
      <div class="buttons">
        {editable && (
          <ConfirmButton action="Unfriend" title="Unfriend?" onConfirm={unfriend}>
            You and <bdi class="quoted">{name}</bdi> stop seeing each other as friends at once.
            {sharesWithCircle && ' A circle that you are both in still shows you.'}
            <LinksRemain />
          </ConfirmButton>
        )}
        <BlockButton id={id} name={name} />
      </div>
    </details>
  );
}

const idOf = (friend: Friend) => friend.friend_id;

export function FriendsPanel() {
  const { client, config, friends, blocks, names, write } = useMe();
  const editable = !config.admin_only.includes('friendships');
  const byName = (list: Friend[]) => list.toSorted((a, b) => a.friend_name.localeCompare(b.friend_name));
  return (
    <WhenLoaded from={friends}>
      {({ friends: accepted, incoming, outgoing }) => (
        <>
          <ListSection title="Requests" from={{ ...friends, value: incoming }} keyOf={idOf}>
            {({ friend_id, friend_name }) => <Request id={friend_id} name={friend_name} />}
          </ListSection>
          {editable ? <AddFriend /> : <p class="hint">Your friends are managed by the app that runs this site.</p>}
          <ListSection title="Your friends" from={{ ...friends, value: byName(accepted) }} keyOf={idOf}>
            {(friend) => <FriendDetails friend={friend} editable={editable} />}
          </ListSection>
          <ListSection title="Waiting for an answer" from={{ ...friends, value: outgoing }} keyOf={idOf}>
            {({ friend_id, friend_name }) => (
              <div class="row">
                <Person id={friend_id} name={friend_name} />
                <Button onClick={() => write('friends', client.removeFriend(friend_id))}>Cancel</Button>
              </div>
            )}
          </ListSection>
          <ListSection title="Blocked" from={blocks} keyOf={({ user_id }) => user_id}>
            {({ user_id }) => (
              <div class="row">
                <Person id={user_id} name={names.get(user_id) ?? user_id} />
                <Button onClick={() => write('friends', client.unblock(user_id))}>Unblock</Button>
              </div>
            )}
          </ListSection>
        </>
      )}
    </WhenLoaded>
  );
}
