import type { DemoUser } from '../../client/demo-users.ts';
import { useFragment } from '../address.ts';
import { Avatar, Notice, Problem, Splash, SplashNotice, Titled } from '../ui/blocks.tsx';
import { Form, NameField, OptionText } from '../ui/controls.tsx';
import { standsAtMarker } from './demo.ts';
import { wasErased } from './farewell.ts';
import type { OidcSignIn } from './oidc.ts';

function greetingFor(fragment: URLSearchParams): string {
  if (fragment.has('join')) {
    return 'Someone has invited you to their circle. Sign in to see what that means. If you are new here, look for a password in your email.';
  }
  if (fragment.has('add')) return 'Someone has invited you to be friends. Sign in to see the invitation.';
  return 'See which friends are near. Nobody sees you until you say so.';
}

function Welcome() {
  const { fragment } = useFragment();
  if (!wasErased()) return <p class="lead">{greetingFor(fragment)}</p>;
  const text = 'That was done on another device, or by whoever runs this site. Sign in to start afresh.';
  return <Notice icon="hidden" title="Your data was erased, so you are signed out" text={text} />;
}

export const SignInScreen = ({ problem, begin }: OidcSignIn) => (
  <Splash>
    <Welcome />
    {problem && <Problem>{problem}</Problem>}
    <Form submit="Sign in" onSubmit={(field) => begin(Boolean(field('stay')))}>
      <label class="option">
        <input type="checkbox" name="stay" />
        <OptionText label="Stay signed in" hint="Only on a device that is yours alone" />
      </label>
    </Form>
  </Splash>
);

export const DemoPicker = ({ users, onPick }: { users: DemoUser[]; onPick(user: DemoUser): void }) => (
  <Splash>
    <Welcome />
    <ul class="card" aria-label="Demo users">
      {users.map((user, index) => (
        <li key={user.sub}>
          <button type="button" class="row" onClick={() => onPick(user)}>
            <Avatar id={user.sub} name={user.name} />
            <Titled title={user.name}>{standsAtMarker(user) && 'At a marker that you drag'}</Titled>
            {user.simulated && <small>Moves by itself</small>}
            {index === 0 && (
              <span class="status" data-tone="good">
                Start here
              </span>
            )}
          </button>
        </li>
      ))}
    </ul>
    <Form
      inline
      submit="Sign in"
      onSubmit={(field) => onPick({ sub: field('name').toLowerCase(), name: field('name') })}
    >
      <NameField
        label={users.length ? 'Or be someone new' : 'Your name'}
        required
        pattern=".*\S.*"
        placeholder="Any name"
      />
    </Form>
    <p class="hint lead">This is a local demo, with no passwords. Each tab can be another person.</p>
  </Splash>
);

export const NoSignIn = () => (
  <SplashNotice
    icon="hidden"
    title="No sign-in here"
    text="This site shows share links only. Its operator can turn sign-in on with the oidc.pageClientId option."
  />
);
