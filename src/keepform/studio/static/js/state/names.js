/** What the page calls a job's result. A record of format 1 has no name, and the original photo no job. */
export const nameOf = (job) => (job ? job.name || job.operation[0].toUpperCase() + job.operation.slice(1) : "Original");

export const stemOf = (picture) => picture.name.replace(/\.[^.]*$/, "");
