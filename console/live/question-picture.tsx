import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';
import { Picture } from './picture.tsx';

export function QuestionPicture({ runId, questionId }: { runId: string; questionId: string }): ReactNode {
  return (
    <QueryResult query={useQuery(queries.questionPicture(runId, questionId))}>
      {(png) => (
        <figure className="question-picture">
          <Picture base64={png} label="The picture that goes with the question" />
        </figure>
      )}
    </QueryResult>
  );
}
