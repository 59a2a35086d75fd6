// A report's `failures` and `status`, as far as the page reads them.

interface Unfinished {
  kernel: string;
  stream: string;
  age_ns: number;
  stack: number | null;
}

interface Failure {
  headline: string;
  explanation: string;
  call: string;
  stack: number | null;
  suspects: Unfinished[];
  caveat: string;
  remarks: string[];
}

interface ThreadStatus {
  id: number;
  name: string;
  call: string | null;
  stack: number | null;
}

interface JobStatus {
  moment: string;
  headline: string;
  groups: { who: string; state: string; members: number[] }[];
  communicators: { id: string | null; text: string }[];
  processes: { label: string; unfinished: Unfinished[]; threads: ThreadStatus[]; remarks: string[] }[];
}
