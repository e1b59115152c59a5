"""Documents as people have them: DOCX, PDF, EPUB, HTML, Markdown, subtitles and tables."""
