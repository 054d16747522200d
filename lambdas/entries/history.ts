import type { KinesisStreamEvent } from 'aws-lambda';
import { storeRecords } from '../features/history/store.ts';
import { explainFailure } from '../platform/failure.ts';
import { createPlatform } from '../platform/platform.ts';

const ctx = createPlatform();

export async function handler({ Records }: KinesisStreamEvent) {
  const texts = Records.map(({ kinesis }) => Buffer.from(kinesis.data, 'base64').toString());
  try {
    await storeRecords(ctx, texts);
  } catch (error) {
    // Lambda halves a batch only when the invocation fails, and so closes in on a record that DynamoDB refuses.
    // Storing a point again is harmless. Lambda logs what is thrown, and the original error may quote a position.
    throw explainFailure(error, 'history');
  }
}
