/** Takes files and folders dropped anywhere on the page, where a near miss would otherwise open the file. */
export function acceptDrops(take: (files: File[]) => void, complain: (message: string) => void): void {
  const highlight = (on: boolean) => document.body.classList.toggle("dragging", on);
  const hasFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files");

  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("dragleave", () => highlight(false));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(false);
    Promise.all([...event.dataTransfer!.items].map(filesOfItem))
      .then((found) => take(found.flat()))
      .catch((error) => complain(`What you dropped could not be read: ${error.message}`));
  });
}

function filesOfItem(item: DataTransferItem): File[] | Promise<File[]> {
  const entry = item.webkitGetAsEntry();
  return entry?.isDirectory ? filesOfEntry(entry) : [item.getAsFile()].filter((file) => file !== null);
}

async function filesOfEntry(entry: FileSystemEntry): Promise<File[]> {
  if (entry.isFile) {
    return [await new Promise((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject))];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: File[] = [];
  while (true) {
    // A folder's entries come in batches.
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files.sort((one, other) => one.name.localeCompare(other.name));
    for (const child of batch.filter(({ name }) => !name.startsWith("."))) files.push(...await filesOfEntry(child));
  }
}
