helve: 1
description: Show the duration, codecs and resolution of a local video or audio file with ffmpeg's ffprobe, a row for each stream
examples:
  - how long is this video
  - what frame rate and bitrate does this mp4 have
  - does this recording have a sound track
category: media
operation_effect: read
evidence: real
health: false
platforms: [linux, macos]
install: apt install ffmpeg, or brew install ffmpeg
args:
  input: { type: str, required: true, positional: true, minLength: 1, description: A video or audio file }
columns: [index, type, codec, duration, width, height, fps, sample_rate, channels]
pipeline:
  - exec:
      command: ffprobe
      args:
        - -v
        - error
        - -of
        - json
        - -show_format
        - -show_streams
        # Playlists and image sequences are left out, since they name other files.
        - -protocol_whitelist
        - file
        - -format_whitelist
        - mov,matroska,avi,mpegts,mpeg,flv,asf,mxf,ogg,gif,wav,w64,aiff,caf,mp3,flac,aac,ac3,amr
        - -i
        # With `./`, a name is neither an option nor a protocol such as `concat:`.
        - ${{ args.input | replace('^(?!/)', './') }}
      parse: json
  - set:
      format: ${{ item.format }}
  - select: streams
  - map:
      index: ${{ item.index }}
      type: ${{ item?.codec_type }}
      codec: ${{ item?.codec_name }}
      # Matroska keeps only the whole file's duration.
      duration: ${{ Number(item.duration ?? vars.format.duration) || null }}
      width: ${{ item?.width }}
      height: ${{ item?.height }}
      fps: ${{ (([frames, seconds]) => +seconds && Math.round(frames / seconds * 1000) / 1000 || null)((item.avg_frame_rate ?? '').split('/')) }}
      sample_rate: ${{ Number(item.sample_rate) || null }}
      channels: ${{ item?.channels }}
      bit_rate: ${{ Number(item.bit_rate) || null }}
      language: ${{ item.tags?.language }}
      container: ${{ vars.format.format_name }}
expect:
  required: [index, container]
