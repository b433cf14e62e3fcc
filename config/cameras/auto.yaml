# Any camera: the node picks among the topics that are published.
/**:
  ros__parameters:
    depth_topic: auto
    color_topic: auto
