"""What the commands do. Only this folder and the workflow know both audits and inference."""
